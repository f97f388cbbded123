use std::fmt;

/// Progress while a checkout is made ready.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Event {
    /// A spare was taken.
    TookSpare,
    /// Files are being checked out.
    CheckingOut,
    /// Submodules are being set up.
    Submodules,
    /// These ignored files were copied from the user's checkout.
    Carried(Vec<String>),
    /// This command is starting.
    Installing(String),
    /// This ecosystem's dependencies were copied from an untouched install of the same lockfile.
    CopiedInstall(String),
    /// This cache was copied.
    WarmedCache(String),
    /// An earlier run altered this, so it is made again.
    Tainted(String),
    /// Something that the user should know, with its fix.
    Warning(String),
}

pub(crate) type OnEvent<'a> = &'a mut dyn FnMut(Event);

impl fmt::Display for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::TookSpare => write!(f, "took a spare worktree"),
            Self::CheckingOut => write!(f, "checking out"),
            Self::Submodules => write!(f, "setting up submodules"),
            Self::Carried(paths) => write!(f, "carried {}", crate::error::some_of(paths)),
            Self::Installing(command) => write!(f, "running {command}"),
            Self::CopiedInstall(name) => {
                write!(f, "copied the {name} install of the same lockfile")
            }
            Self::WarmedCache(path) => write!(f, "warmed {path}"),
            Self::Tainted(path) => write!(f, "an earlier run altered {path}, so it is made again"),
            Self::Warning(text) => f.write_str(text),
        }
    }
}
