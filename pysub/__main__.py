"""`python -m pysub` is the `pysub` command."""

from pysub.cli.main import main

if __name__ == "__main__":
    main()
