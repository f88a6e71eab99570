//! Reading a rubric, and refusing one whose cards could not be compared with others.

use std::path::Path;

use anyhow::{bail, ensure};
use include_dir::{Dir, include_dir};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use strum::IntoEnumIterator;

use super::{CapId, CapRule, Criterion, CriterionId, Method, Param, Rubric};
use crate::assets::Assets;

static BUILT_IN: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/rubric");

const VERSION: u32 = 1;
const METHOD_FILE: &str = "method.toml";
const FIXED: &str = "weights, ceilings and bands are fixed, so that cards stay comparable";

impl Rubric {
    pub fn built_in() -> anyhow::Result<Self> {
        Self::read(Assets::built_in(&BUILT_IN))
    }

    /// A folder that replaces the built-in rubric. Its wording may differ, its figures may not.
    pub fn load(folder: &Path) -> anyhow::Result<Self> {
        let rubric = Self::read(Assets::load(folder)?)?;
        // The scorer lies above this module, and its tests hold the built-in figures to its own.
        rubric.check_figures(&Self::built_in()?)?;
        Ok(rubric)
    }

    fn read(assets: Assets) -> anyhow::Result<Self> {
        let method: Method = read_versioned(&assets, METHOD_FILE)?;
        check_caps(&assets, None, &method.caps)?;
        let criteria: Vec<Criterion> = CriterionId::ALL
            .into_iter()
            .map(|id| read_criterion(&assets, id))
            .collect::<anyhow::Result<_>>()?;
        check_no_other_criteria(&assets)?;
        let own_caps = criteria.iter().flat_map(|criterion| &criterion.caps);
        let mut caps: Vec<CapRule> = method.caps.iter().chain(own_caps).cloned().collect();
        caps.sort_by_key(|cap| cap.id);
        Ok(Self {
            assets,
            method,
            criteria,
            caps,
        })
    }

    fn check_figures(&self, fixed: &Self) -> anyhow::Result<()> {
        let method_file = self.assets.name(METHOD_FILE);
        for param in Param::ALL {
            let [found, wanted] = [self, fixed].map(|each| each.method.parameters[param].weight);
            ensure!(
                found == wanted,
                "{method_file}: the weight of {param} is {found} and must be {wanted}; {FIXED}"
            );
        }
        for id in CapId::iter() {
            let [found, wanted] = [self, fixed].map(|each| each.cap(id).ceiling);
            ensure!(
                found == wanted,
                "{}: the ceiling of {id} is {found} and must be {wanted}; {FIXED}",
                self.assets.name(&file_of(id.criterion()))
            );
        }
        if self.method.bands != fixed.method.bands {
            let bands = fixed.method.bands.iter();
            let wanted: Vec<_> = bands
                .map(|band| format!("{} from {:.1}", band.name, band.floor))
                .collect();
            bail!(
                "{method_file}: the bands must be {}; {FIXED}",
                wanted.join(", ")
            );
        }
        Ok(())
    }
}

/// The file of a criterion, or that of the general rules.
fn file_of(owner: Option<CriterionId>) -> String {
    owner.map_or_else(
        || METHOD_FILE.to_owned(),
        |id| format!("criteria/{id}.toml"),
    )
}

/// The version is read first, or a newer format would be refused for some key that it added.
pub fn read_versioned<T: DeserializeOwned>(assets: &Assets, path: &str) -> anyhow::Result<T> {
    #[derive(Deserialize)]
    struct Header {
        version: u32,
    }

    let Header { version } = assets.toml(path)?;
    let advice = if version > VERSION {
        "upgrade depthscore"
    } else {
        "start from a copy of the built-in rubric"
    };
    ensure!(
        version == VERSION,
        "{} has format version {version}, and this depthscore reads version {VERSION}; {advice}",
        assets.name(path)
    );
    assets.toml(path)
}

fn read_criterion(assets: &Assets, id: CriterionId) -> anyhow::Result<Criterion> {
    let path = file_of(Some(id));
    let criterion: Criterion = assets.toml(&path)?;
    check_caps(assets, Some(id), &criterion.caps)?;
    let file = assets.name(&path);
    match (id.has_server_ladder(), &criterion.server_strength) {
        (true, None) => bail!("{file}: the ladder [server_strength] is missing; add it"),
        (false, Some(_)) => bail!("{file}: {id} has no ladder [server_strength]; remove it"),
        _ => Ok(criterion),
    }
}

/// Each cap stands exactly once, in the file of its criterion.
fn check_caps(assets: &Assets, owner: Option<CriterionId>, caps: &[CapRule]) -> anyhow::Result<()> {
    let file = assets.name(&file_of(owner));
    for id in CapId::iter() {
        let count = caps.iter().filter(|cap| cap.id == id).count();
        match (id.criterion() == owner, count) {
            (true, 1) | (false, 0) => {}
            (true, 0) => bail!("{file}: the cap {id} is missing; add it under [[caps]]"),
            (true, _) => bail!("{file}: the cap {id} stands {count} times; keep one"),
            (false, _) => bail!(
                "{file}: the cap {id} belongs in {}",
                file_of(id.criterion())
            ),
        }
    }
    Ok(())
}

/// An eleventh criterion would otherwise be passed over in silence.
fn check_no_other_criteria(assets: &Assets) -> anyhow::Result<()> {
    let known = CriterionId::ALL.map(|id| file_of(Some(id)));
    for (path, _) in assets.under("criteria") {
        ensure!(
            !path.ends_with(".toml") || known.iter().any(|known| known == path),
            "{} is none of C1.toml to C10.toml; the ten criteria are fixed, so remove it",
            assets.name(path)
        );
    }
    Ok(())
}
