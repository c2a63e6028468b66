"""The `onrecord` command."""

import sys


def main() -> None:
    from onrecord.cli.app import run

    sys.exit(run(sys.argv[1:]))


if __name__ == "__main__":
    main()
