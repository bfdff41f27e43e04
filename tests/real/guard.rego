package guard

words := split(input.input.command, " ")

deny contains "no root" if "sudo" in words

deny contains "no recursive delete" if {
	words[0] == "rm"
	some word in words
	regex.match(`^-[a-z]*r`, word)
}

deny contains "no secrets" if {
	some text in [object.get(input.input, key, "") | some key in ["command", "path"]]
	regex.match(`\.env($|\s)`, text)
}

ask contains "a push needs a person" if array.slice(words, 0, 2) == ["git", "push"]
