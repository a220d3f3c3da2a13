"""Pictures: drawn by code, or a lab's own, matched in luminance and contrast."""
