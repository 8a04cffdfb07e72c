//! Compiles the C++ half of the RocksDB peer, against the installation that `ROCKSDB_PREFIX` names.

fn main() {
    println!("cargo::rerun-if-changed=src/bin/rocksdb/database.cc");
    #[cfg(feature = "rocksdb")]
    {
        println!("cargo::rerun-if-env-changed=ROCKSDB_PREFIX");
        let prefix = std::env::var("ROCKSDB_PREFIX").expect("benches/run sets ROCKSDB_PREFIX");
        cc::Build::new()
            .cpp(true)
            .std("c++20")
            .define("NDEBUG", None)
            .flag(format!("-isystem{prefix}/include"))
            .file("src/bin/rocksdb/database.cc")
            .compile("database");
        println!("cargo::rustc-link-search={prefix}/lib");
        println!("cargo::rustc-link-lib=rocksdb");
        println!("cargo::rustc-link-arg=-Wl,-rpath,{prefix}/lib");
    }
}
