//! The files of `migrations/`, embedded in the binary.

use assent_store::Migrations;
use include_dir::{Dir, include_dir};

/// `sqlx::migrate!` would compile sqlx, SQLite and TLS a second time, for the macro's own use.
static FOLDER: Dir = include_dir!("$CARGO_MANIFEST_DIR/migrations");

pub static MIGRATIONS: Migrations = Migrations::new(&FOLDER);

#[cfg(test)]
mod tests {
    use super::*;

    /// Each released migration, and how its checksum starts on SQLite and on Postgres. A database
    /// holds these, and refuses a binary whose own differ.
    const RELEASED: &[(i64, [Option<&str>; 2])] = &[
        (1, [Some("3e0888f3"), Some("9569b289")]),
        (2, [Some("287c484c"), None]),
        (3, [None, Some("34d21a4a")]),
        (10, [Some("d864c933"), Some("82a126d1")]),
        (20, [Some("cad353ee"), Some("cad353ee")]),
        (21, [Some("17ce6d70"), Some("07a7f26d")]),
        (22, [Some("4404dd99"), Some("4404dd99")]),
        (30, [Some("5d6bfced"), Some("5d6bfced")]),
        (31, [Some("2b9794d7"), Some("2b9794d7")]),
        (50, [Some("a43ff78e"), Some("5379a9ff")]),
        (51, [Some("82c323b7"), None]),
        (52, [None, Some("18459407")]),
        (60, [Some("76a9897f"), Some("76a9897f")]),
        (70, [Some("f813957b"), Some("f813957b")]),
        (71, [Some("69c70209"), Some("00257f62")]),
        (72, [Some("bfc17f1c"), Some("bfc17f1c")]),
        (80, [Some("62c02d9a"), Some("62c02d9a")]),
        (90, [Some("c8283f28"), Some("0dac32b2")]),
    ];

    #[test]
    fn no_released_migration_has_changed() {
        let migrators = [MIGRATIONS.for_sqlite(), MIGRATIONS.for_postgres()];
        for (version, released) in RELEASED {
            let checksums = migrators.each_ref().map(|migrator| {
                let migration = migrator
                    .iter()
                    .find(|migration| migration.version == *version);
                migration.map(|migration| hex::encode(&migration.checksum[..4]))
            });
            assert_eq!(
                &checksums.each_ref().map(Option::as_deref),
                released,
                "migration {version}"
            );
        }
    }

    #[test]
    fn no_migration_is_passed_over_for_its_name() {
        let migrators = [MIGRATIONS.for_sqlite(), MIGRATIONS.for_postgres()];
        let taken = migrators.iter().flat_map(|migrator| migrator.iter());
        let versions: std::collections::HashSet<_> =
            taken.map(|migration| migration.version).collect();
        let files = FOLDER
            .files()
            .filter(|file| file.path().extension().is_some_and(|it| it == "sql"));
        assert_eq!(versions.len(), files.count());
    }
}
