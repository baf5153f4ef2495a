//! The typeface of the console and of every picture that assent draws. Its licence is
//! `fonts/LICENSE`.

pub static REGULAR: &[u8] = include_bytes!("../fonts/Inter-Regular.otf");
pub static SEMIBOLD: &[u8] = include_bytes!("../fonts/Inter-SemiBold.otf");
