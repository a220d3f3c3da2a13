"""``python -m heartlock``, which is also how a session starts its other processes."""

from heartlock.commands import main

if __name__ == "__main__":
    main()
