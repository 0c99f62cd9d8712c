//! The metrics of a whole space, estimated from a stratified sample of it.
//!
//! A sampled row stands for `e` designs, its expansion. So a pair of rows counts `eᵢ·eⱼ` times,
//! and a row's rank is the expansion below it minus that above it. Each metric is then the usual
//! function of Horvitz-Thompson sums. A row's influence is the derivative of the metric as its
//! expansion is scaled, from which a variance follows.

use std::array::from_fn;

use super::coordinates::Coordinates;
use super::jackknife::{Pairing, Partners, signed_sums};
use super::{PairSums, RankSums, Ties, WeightedRankSums};
use crate::Result;
use crate::order::{Buckets, Column, Ranking, argsort};
use crate::runtime::{Context, buffer};

/// The step of a numerical derivative, as a share of a row's part in the sums.
const STEP: f64 = 1e-5;

/// An estimate and the actual values on the rows of a sample.
pub struct Expanded<'a> {
    pub columns: [Column<'a>; 2],
    /// A row that takes no part, such as a design that failed, has an expansion of 0.
    pub expansions: Vec<f64>,
    pub strata: &'a Buckets,
    /// Two rows of one stratum are less likely to be drawn together than their expansions suggest.
    /// For each stratum, this is the share by which such a pair counts more.
    pub pair_excess: &'a [f64],
}

pub struct Linearised {
    pub value: f64,
    pub influences: Vec<f64>,
}

impl Linearised {
    /// `parts` holds the derivatives of `totals` for each row.
    fn new<const SUMS: usize>(
        totals: [f64; SUMS],
        parts: &[[f64; SUMS]],
        finish: impl Fn([f64; SUMS]) -> f64,
    ) -> Result<Self> {
        let value = finish(totals);
        let moved = |part: &[f64; SUMS]| from_fn(|at| totals[at] + STEP * part[at]);
        let influences = parts.iter().map(|part| (finish(moved(part)) - value) / STEP);
        Ok(Self { value, influences: buffer::collect(influences)? })
    }
}

impl Expanded<'_> {
    /// Returns WFM_τ, or FM_τ if all weights are equal, and the weight of each row's pairs.
    pub fn tau(&self, cx: &Context, weights: &[f64], ties: Ties) -> Result<(Linearised, Vec<f64>)> {
        let heaviest_first = argsort(cx, &Column::from_floats(weights).reversed())?.order;
        let mut parts = buffer::zeroed(weights.len())?;
        self.add_pairs(cx, &heaviest_first, weights, 1.0, &mut parts)?;
        for (stratum, &excess) in self.pair_excess.iter().enumerate() {
            if excess > 0.0 {
                let mut rows = buffer::copy(self.strata.get(stratum))?;
                rows.sort_by(|&a, &b| weights[b as usize].total_cmp(&weights[a as usize]));
                self.add_pairs(cx, &rows, weights, excess, &mut parts)?;
            }
        }
        // Each pair is in the parts of both its rows.
        let totals = from_fn(|at| parts.iter().map(|part| part[at]).sum::<f64>() / 2.0);
        let tau = Linearised::new(totals, &parts, |sums| PairSums::from(sums).tau(ties))?;
        Ok((tau, buffer::collect(parts.iter().map(|&part| PairSums::from(part).all))?))
    }

    /// Adds `share` of each row's pairs with the other `rows`, which come heaviest first.
    fn add_pairs(
        &self,
        cx: &Context,
        rows: &[u32],
        weights: &[f64],
        share: f64,
        parts: &mut [[f64; 4]],
    ) -> Result<()> {
        let [x, y] = self.columns.each_ref().map(|each| Ranking::new(cx, &each.take(cx, rows)?));
        let (x, y) = (x?, y?);
        let pairing = Pairing { columns: [&x, &y], at: &Coordinates::new(cx, &x, &y)? };
        let expansions = cx.gather(rows, |row| self.expansions[row])?;
        let weighted = cx.gather(rows, |row| self.expansions[row] * weights[row])?;
        let all = pairing.sums(cx, Partners::All(&expansions))?;
        let later = pairing.sums(cx, Partners::Later(&expansions))?;
        let lighter = pairing.sums(cx, Partners::Later(&weighted))?;
        for (at, &row) in rows.iter().enumerate() {
            // A pair takes the weight of its later row.
            let earlier = all.of_row(at).zip_with(later.of_row(at), |all, later| all - later);
            let weigh = |earlier, lighter| weighted[at] * earlier + expansions[at] * lighter;
            let own = <[f64; 4]>::from(earlier.zip_with(lighter.of_row(at), weigh));
            parts[row as usize] = from_fn(|sum| parts[row as usize][sum] + share * own[sum]);
        }
        Ok(())
    }

    pub fn ranks(&self, cx: &Context) -> Result<ExpandedRanks<'_>> {
        let [x, y] = self.columns.each_ref().map(|column| Ranking::new(cx, column));
        let (columns, expansions) = ([x?, y?], &self.expansions[..]);
        let [u, v] = columns.each_ref().map(|each| signed_sums(each, |row| [expansions[row], 0.0]));
        let centred = buffer::collect(u?.into_iter().zip(v?).map(|([u, _], [v, _])| [-u, -v]))?;
        let (cubes, plain) = (expansions.iter().map(|e| e.powi(3)).sum(), Products::default());
        let mut ranks = ExpandedRanks { columns, expansions, cubes, centred, plain };
        ranks.plain = ranks.products(|_| 1.0)?;
        Ok(ranks)
    }
}

/// The sums of `w`, `w·u²`, `w·u·v` and `w·v²`, and each row's derivatives of them.
type Products = ([f64; 4], Vec<[f64; 4]>);

pub struct ExpandedRanks<'a> {
    columns: [Ranking; 2],
    expansions: &'a [f64],
    /// The sum of the cubed expansions.
    cubes: f64,
    /// Each row's doubled, centred ranks `u` and `v`.
    centred: Vec<[f64; 2]>,
    plain: Products,
}

impl ExpandedRanks<'_> {
    pub fn rho(&self, ties: Ties) -> Result<Linearised> {
        Linearised::new(self.plain.0, &self.plain.1, |sums| self.rank_sums(sums).rho(ties))
    }

    /// Returns WFM_ρ, and its level by chance.
    pub fn weighted_rho(&self, weights: &[f64], ties: Ties) -> Result<(Linearised, f64)> {
        let join = |first: [f64; 4], second: [f64; 4]| bytemuck::cast([first, second]);
        let split = |sums: [f64; 8]| {
            let [plain, weighted]: [[f64; 4]; 2] = bytemuck::cast(sums);
            (self.rank_sums(plain), WeightedRankSums::from(weighted))
        };
        let (totals, parts) = self.products(|row| weights[row])?;
        let totals = join(self.plain.0, totals);
        let parts = buffer::collect(self.plain.1.iter().zip(parts).map(|(&a, b)| join(a, b)))?;
        let rho = Linearised::new(totals, &parts, |sums| {
            let (plain, weighted) = split(sums);
            weighted.rho(&plain, ties)
        })?;
        let (plain, weighted) = split(totals);
        Ok((rho, weighted.chance(&plain)))
    }

    fn rank_sums(&self, [rows, uu, uv, vv]: [f64; 4]) -> RankSums {
        // Even without ties, the designs that one row stands for share a rank.
        RankSums { rows, untied: (rows.powi(3) - self.cubes) / 3.0, uu, uv, vv }
    }

    /// A row adds its own terms, and also moves the ranks of all other rows.
    fn products(&self, weight: impl Fn(usize) -> f64) -> Result<Products> {
        let terms = |row: usize| self.centred[row].map(|u| self.expansions[row] * weight(row) * u);
        let [in_x, in_y] = self.columns.each_ref().map(|ranking| signed_sums(ranking, terms));
        let (mut totals, mut parts) = ([0.0; 4], buffer::with_capacity(self.centred.len())?);
        for (row, ([au, av], [bu, bv])) in in_x?.into_iter().zip(in_y?).enumerate() {
            let ([u, v], expansion) = (self.centred[row], self.expansions[row]);
            let own = [1.0, u * u, u * v, v * v].map(|term| expansion * weight(row) * term);
            let moves = [0.0, au + au, av + bu, bv + bv];
            totals = from_fn(|at| totals[at] + own[at]);
            parts.push(from_fn(|at| own[at] + expansion * moves[at]));
        }
        Ok((totals, parts))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{contexts, patterns};

    const ROWS: usize = 60;
    const EXCESS: f64 = 0.5;

    /// WFM_τ from all pairs, where each three rows make a stratum.
    fn naive_tau([x, y]: [&[f64]; 2], weights: &[f64], expansions: &[f64]) -> f64 {
        let sign = |values: &[f64], i: usize, j: usize| {
            f64::from(values[i].partial_cmp(&values[j]).unwrap() as i8)
        };
        let mut sums = [0.0; 3];
        for (i, j) in (0..ROWS).flat_map(|i| (0..i).map(move |j| (i, j))) {
            let count =
                expansions[i] * expansions[j] * if i / 3 == j / 3 { 1.0 + EXCESS } else { 1.0 };
            let (a, b, weight) = (sign(x, i, j), sign(y, i, j), weights[i].min(weights[j]));
            sums = from_fn(|at| sums[at] + count * weight * [a * b, a * a, b * b][at]);
        }
        sums[0] / (sums[1] * sums[2]).sqrt()
    }

    #[test]
    fn values_and_influences_match_the_definitions() {
        let values = patterns(ROWS);
        let weights: Vec<f64> = (0..ROWS).map(|row| 1.0 / (1 + row * 7 % 11) as f64).collect();
        let expansions: Vec<f64> = (0..ROWS).map(|row| (row * 5 % 9) as f64).collect();
        let numbers: Vec<u32> = (0..ROWS as u32).map(|row| row / 3).collect();
        let strata =
            &Buckets::of_all(&contexts()[0], &numbers, ROWS / 3, |row| row as u32).unwrap();
        for ((x, y), cx) in
            [(0, 1), (2, 5), (3, 2), (1, 5)].into_iter().zip(contexts().iter().cycle())
        {
            let pair = [&values[x][..], &values[y]];
            let measure = |expansions: Vec<f64>| {
                let (columns, pair_excess) = (pair.map(Column::from_floats), &[EXCESS; ROWS / 3]);
                let expanded = Expanded { columns, expansions, strata, pair_excess };
                let rho = expanded.ranks(cx).unwrap().weighted_rho(&weights, Ties::Adjusted);
                [expanded.tau(cx, &weights, Ties::Adjusted).unwrap().0, rho.unwrap().0]
            };
            let found = measure(expansions.clone());
            assert!((found[0].value - naive_tau(pair, &weights, &expansions)).abs() < 1e-12);
            for row in [1, 17, ROWS - 1] {
                let mut scaled = expansions.clone();
                scaled[row] *= 1.0 + 1e-6;
                for (found, moved) in found.iter().zip(measure(scaled)) {
                    let slope = (moved.value - found.value) / 1e-6;
                    assert!((slope - found.influences[row]).abs() < 1e-5, "{x}, {y}: {row}");
                }
            }
        }
    }
}
