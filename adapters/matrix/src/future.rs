//! The type of future that calls into the SDK.

use assent_adapter::Result;
use futures::future::BoxFuture;

/// What a function returns if a trait method calls it and it uses the SDK.
///
/// Inside an `async_trait` method, the compiler takes many seconds to prove that the SDK's types
/// are `Send`. In a plain function it takes no time, so the futures are boxed there.
pub type SdkFuture<'a, T> = BoxFuture<'a, Result<T>>;
