fn main() {
    // The languages are embedded by a macro, which cannot tell cargo about a new file.
    println!("cargo:rerun-if-changed=../../languages");
}
