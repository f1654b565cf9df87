"""Propagating from files to files: one clip (`job`), or the many that a manifest lists (`running`)."""
