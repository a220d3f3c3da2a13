from .errors import HeartlockError as HeartlockError
