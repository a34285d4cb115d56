use ndarray::Array3;

/// One expression, from onset to offset.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Clip {
    /// Grey levels (BT.601), frames × rows × columns, in standard layout.
    pub frames: Array3<u8>,
    /// The index in `frames` of the expression's peak, where it is known.
    pub apex: Option<usize>,
}
