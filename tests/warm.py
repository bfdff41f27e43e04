"""Forks the command line from a process that has its imports and the corpus ready.

That saves over a second on each of the suite's many runs. It reads one request a line, and
answers with the exit status.
"""

import gc
import json
import os
import signal
import sys


def serve():
    from redteam.cli import main
    from redteam.generators.fixed import fixed_corpus

    fixed_corpus()
    gc.freeze()
    while line := sys.stdin.readline():
        if not (child := os.fork()):
            become(**json.loads(line))
            return main()
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
    return None


def become(arguments, cwd, env, streams, seconds):
    for number, path in enumerate(streams):
        opened = os.open(path, os.O_RDWR)
        os.dup2(opened, number)
        os.close(opened)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    sys.argv = ["redteam", *arguments]
    signal.alarm(seconds)


if __name__ == "__main__":
    serve()
