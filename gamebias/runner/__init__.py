"""One run: its checks, its device, its stages with resume, and loading its agents again."""
