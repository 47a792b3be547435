"""Speed and memory, each beside its floor or baseline in the same run: `python -m validation.benchmark [GROUP ...]`."""
