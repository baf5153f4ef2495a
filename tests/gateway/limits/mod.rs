//! No input costs everyone, and no spend goes uncounted.
