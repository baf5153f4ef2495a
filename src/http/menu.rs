//! The console's menu, and whom each page is for. Chat-ops comes first. The pages for social media
//! and for media are folded away until an org uses them.

use assent_core::tenancy::{OrgId, Role, sign_in::Principal};
use assent_store::{Store, record};

/// Whom a page or an operation is for.
#[derive(Clone, Copy)]
pub enum Audience {
    /// A member with this role or a higher one.
    Role(Role),
    Operator,
    /// Whoever is signed in.
    Anyone,
}

impl Audience {
    pub fn includes(self, who: &Principal) -> bool {
        match self {
            Self::Role(least) => who
                .member
                .as_ref()
                .is_some_and(|member| member.role >= least),
            Self::Operator => who.operator,
            Self::Anyone => true,
        }
    }
}

record! {
    /// Which of the optional packs an org has set something up in.
    #[derive(Clone, Copy, Default)]
    pub struct PacksInUse {
        /// It has a channel or a campaign.
        pub social: bool,
        /// It has set up a media provider, or has a file in its library.
        pub media: bool,
    }
}

impl PacksInUse {
    /// A failure only folds pages away, so it fails no page.
    pub async fn read(store: &Store, org: OrgId) -> Self {
        let select = store.read(
            "SELECT
               (EXISTS (SELECT 1 FROM channels WHERE org_id = $1)
                OR EXISTS (SELECT 1 FROM campaigns WHERE org_id = $1)) AS social,
               (EXISTS (SELECT 1 FROM media_settings WHERE org_id = $1)
                OR EXISTS (SELECT 1 FROM files WHERE org_id = $1 AND holder IS NULL)) AS media",
        );
        let found = select.bind(org).one::<Self>().await;
        found
            .inspect_err(|error| tracing::warn!(%error, "cannot tell which packs an org uses"))
            .unwrap_or_default()
    }
}

/// An entry in the menu.
pub struct MenuItem {
    pub label: &'static str,
    pub path: &'static str,
    /// An SVG path, 24 by 24.
    pub icon: &'static str,
    audience: Audience,
}

/// Entries that belong together.
pub struct MenuGroup {
    /// Empty for the first group.
    pub title: &'static str,
    pub items: Vec<&'static MenuItem>,
}

/// One person's menu.
#[derive(Default)]
pub struct Menu {
    pub groups: Vec<MenuGroup>,
    /// The pages of packs that the org does not use yet.
    pub folded: Vec<&'static MenuItem>,
}

impl Menu {
    pub fn of(who: &Principal, in_use: PacksInUse) -> Self {
        let theirs = |items: &'static [MenuItem]| {
            let items = items.iter().filter(|item| item.audience.includes(who));
            items.collect::<Vec<_>>()
        };
        let mut content = Vec::new();
        let mut folded = Vec::new();
        // Posts take their pictures from the library.
        let uses_files = in_use.media || in_use.social;
        for (items, is_used) in [(SOCIAL, in_use.social), (MEDIA, uses_files)] {
            let place = if is_used { &mut content } else { &mut folded };
            place.extend(theirs(items));
        }
        let groups = [
            ("", theirs(NOW)),
            ("Team", theirs(TEAM)),
            ("Content", content),
            ("Manage", theirs(MANAGE)),
        ];
        let groups = groups.into_iter().filter(|(_, items)| !items.is_empty());
        let groups = groups.map(|(title, items)| MenuGroup { title, items });
        Self {
            groups: groups.collect(),
            folded,
        }
    }
}

const fn item(
    label: &'static str,
    path: &'static str,
    audience: Audience,
    icon: &'static str,
) -> MenuItem {
    MenuItem {
        label,
        path,
        icon,
        audience,
    }
}

const ALL: Audience = Audience::Role(Role::Viewer);
const ADMINS: Audience = Audience::Role(Role::Admin);

#[rustfmt::skip]
static NOW: &[MenuItem] = &[
    item("Overview", "/", ALL, "M4 11l8-7 8 7v9h-5v-6H9v6H4z"),
    item("Approvals", "/approvals", ALL, "M12 3l8 3v6c0 4-3 8-8 9-5-1-8-5-8-9V6zM9 12l2 2 4-4"),
    item("Runs", "/runs", ALL, "M3 12h4l3-7 4 14 3-7h4"),
    item("Agent", "/agents", ALL, "M4 5h16v11H10l-4 4v-4H4zM9 10.5h.01M15 10.5h.01"),
];

#[rustfmt::skip]
static TEAM: &[MenuItem] = &[
    item("Commands", "/commands", ALL, "M3 5h18v14H3zM7 10l3 2.5L7 15M13 15h4"),
    item("Routines", "/routines", ALL, "M12 3.5a8.5 8.5 0 100 17 8.5 8.5 0 000-17M12 7.5V12l3 2"),
    item("Rooms", "/rooms", ADMINS, "M10 4L8 20M16 4l-2 16M5 9h15M4 15h15"),
    item("People", "/people", ADMINS,
        "M9 5a3 3 0 100 6 3 3 0 000-6M3 20c0-7 12-7 12 0M16 5c3 1 3 5 0 6M18 15c2 1 3 3 3 5"),
    item("Memory", "/memory", ALL, "M6 4h12v16l-6-4-6 4z"),
    item("Knowledge", "/knowledge", ALL,
        "M12 7c-2-2-5-2-9-2v13c4 0 7 0 9 2 2-2 5-2 9-2V5c-4 0-7 0-9 2v13"),
];

#[cfg(feature = "social")]
#[rustfmt::skip]
static SOCIAL: &[MenuItem] = &[
    item("Calendar", "/calendar", ALL, "M4 6h16v14H4zM4 10h16M8 3v4M16 3v4"),
    item("Posts", "/posts", ALL, "M20 4L3 11l7 3 3 7zM20 4L10 14"),
    item("Campaigns", "/campaigns", ALL, "M5 21V4h14l-3 4 3 5H5"),
    item("Comments", "/comments", ALL, "M4 13l2-8h12l2 8v6H4zM4 13h5l1 2h4l1-2h5"),
    item("Analytics", "/analytics", ALL, "M4 4v16h16M8 15l4-5 3 3 5-6"),
];
#[cfg(not(feature = "social"))]
static SOCIAL: &[MenuItem] = &[];

static MEDIA: &[MenuItem] = &[
    #[cfg(feature = "media")]
    item("Files", "/files", ALL, "M3 6h6l2 2h10v11H3z"),
];

#[rustfmt::skip]
static MANAGE: &[MenuItem] = &[
    item("Settings", "/settings", ADMINS, "M4 7h9M17 7h3M4 17h3M11 17h9M13 5h4v4h-4zM7 15h4v4H7z"),
    item("Operator", "/admin/ai-settings", Audience::Operator,
        "M4 4h16v7H4zM4 13h16v7H4zM8 7.5h.01M8 16.5h.01"),
];
