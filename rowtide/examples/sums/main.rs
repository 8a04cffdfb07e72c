//! A tokio service that records sales and keeps their sums by region, exactly once. Kill it at any
//! moment and start it again: the sums still equal the sales.
//!
//! ```text
//! cargo run --package rowtide --example sums -- /tmp/sums
//! ```

mod service;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let directory = std::env::args_os().nth(1).ok_or("name the store's directory")?;
    Ok(service::run(directory.as_ref(), 10_000).await?)
}
