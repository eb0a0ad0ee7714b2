"""Run the command line from a checkout: python cli.py --help."""

from sqlrec.cli import main

if __name__ == "__main__":
    main()
