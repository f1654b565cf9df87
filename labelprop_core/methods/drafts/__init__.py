"""The draft pass: drafts are steadied over time, trusted as far as paint bears them out, and joined with a base."""
