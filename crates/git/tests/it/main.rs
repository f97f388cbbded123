//! `ibni-git` against the real git program.

mod remote;
mod snapshot;

use ibni_git::{Git, Repo};
use ibni_testkit::Folder;

fn open(folder: &Folder) -> Repo {
    let repo = Repo::discover(&Git::new(folder.world().vars()), folder.path()).unwrap();
    repo.with_private_objects(&folder.world().path("private"))
        .unwrap()
}
