"""The program's first lines, so that a Ctrl-C during its imports is quiet too."""

from redteam.base import interrupts


def main() -> None:
    try:
        with interrupts.handled():
            from redteam import cli

            cli.main()
    finally:
        interrupts.ignore()


if __name__ == "__main__":
    main()
