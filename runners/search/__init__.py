"""What `fuzz` tries after its sample: cases that could show a cause not yet found."""
