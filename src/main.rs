//! The `assent` binary. All of its work is in [`assent::program`].

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    assent::program::main()
}
