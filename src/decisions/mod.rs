//! Helps a designer to choose between estimates: how uncertain their scores are, where they go
//! wrong, and what is lost by relying on them.

mod compare;
mod costs;
mod designs;
mod picks;
mod profile;
mod search;
mod standings;
mod sweep;
mod top_k;
mod uncertainty;

pub use compare::{Comparison, compare};
pub use costs::{Budgets, SearchOptions};
pub use designs::{Designs, Model};
pub use picks::Selection;
pub use profile::{Profile, profile};
pub use search::{Search, Shuffling};
pub use standings::{Standing, StandingOptions, place_among, standings_by_group};
pub use sweep::{Sweep, SweepFigures, sweep};
pub use top_k::{TopK, mean_regret, top_k};
pub use uncertainty::{Confidence, Difference, Spread};
