//! Pixels to features: cdmer's resizing, temporal interpolation and descriptors.
