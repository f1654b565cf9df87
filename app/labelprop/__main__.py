"""`python -m labelprop` is the `labelprop` command."""

from .cli import main

if __name__ == "__main__":
    raise SystemExit(main())
