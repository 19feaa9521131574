//! `pristine repair` on logs that real hosts wrote.
