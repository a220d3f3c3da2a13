"""The operator's window. What it knows and says is pure code here; ``views`` draws that with Qt."""
