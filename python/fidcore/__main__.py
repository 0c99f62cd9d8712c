import sys

from fidcore.cli import run

if __name__ == "__main__":
    sys.exit(run())
