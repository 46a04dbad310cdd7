"""What a file declares about a variable's values."""

from ...core.io.cf.declared import Declared, declared_by, is_relevant

__all__ = ["Declared", "declared_by", "is_relevant"]
