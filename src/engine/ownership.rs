//! Decides whose value each field of a shared object has, and who may delete the object.
//!
//! A *loop* is a Flux Kustomization, a HelmRelease or an Argo CD Application. It applies its
//! manifests again and again, and *declares* the fields that are in them. The policy puts each
//! loop, and each person, in a *team* by its account. It ranks the teams in its `precedence`, and
//! puts the tenants together at the bottom. A *claim* in the policy gives some fields of an object
//! to one team, or its *lifecycle*: the right to create and delete it.
//!
//! # The order
//!
//! When a write changes a field, the first of these that fits decides what is stored.
//!
//! 1. **A claim in mode `enforce`** ([`claims`]). Only the claim's team may add, change or remove
//!    the field, and the writer's rank does not matter. If several teams claim the field, it is the
//!    highest one's ([`owner`]).
//!    - With `onConflict: restore`, another team's change is undone with a warning, and the rest of
//!      its write is stored.
//!    - With `onConflict: deny`, its whole write is refused.
//!    - If the owner sets no value, or removes it, the field is absent whatever others declare.
//!      Only a claim with `when: held` leaves it to them then ([`held`]).
//!    - In mode `warn` the writer is only warned, in `audit` the write is only logged, and step 2
//!      decides.
//! 2. **Precedence** ([`precedence`]), if the writer is a loop and the policy has
//!    `unclaimed: precedence`. If a higher team's loop declares the field too, the stored value
//!    stays and the writer is warned. Between tenants, the one that came to the object first is the
//!    higher. A field that the writer leaves out stays if another loop declares it.
//! 3. **The last write.** So a person's edit of an unclaimed field stands until its highest loop
//!    applies again.
//!
//! Two loops of one team settle as in step 2, on claimed fields too. The one that came to the
//! object last is the higher.
//!
//! # An example
//!
//! The policy has `precedence: [security, data]`, and shop is a tenant. Data claims `pods` of a
//! ResourceQuota, with `onConflict: restore`, and has set it to 40. The loops of security and shop
//! apply the quota too, in either order:
//!
//! | Field     | Security declares | Shop declares | Stored | Why                                              |
//! |-----------|-------------------|---------------|--------|--------------------------------------------------|
//! | `pods`    | 10                | 99            | 40     | The claim decides, and both loops are warned.    |
//! | `secrets` | 5                 | 9             | 5      | Security ranks higher, and shop is warned.       |
//! | `jobs`    |                   | 3             | 3      | Security's applies leave it out, and it is kept. |
//!
//! If security drops `secrets` or its loop is deleted, the value stays 5 until shop's next apply
//! stores 9. If data's loop is deleted, `pods` stays 40, since the claim is in the policy and not
//! in a loop.
//!
//! # When loops come and go
//!
//! The API server cannot tell two loops of one tool apart, so the object carries a [`record`] of
//! what each declares. A loop's write ([`applier`]) updates the record ([`apply`]), and no other
//! write can ([`upkeep`]). demarc's cache of the cluster says which loops still declare the object
//! ([`standing`]). Three things follow:
//!
//! - **Nothing is deleted that a loop declares.** A loop deletes an object that has left its
//!   manifests if the object has its *marks*, the labels that name it. They go to the loop that
//!   came last ([`marks`]). If that loop tries to delete the object, it is refused ([`pruning`]),
//!   and the next loop to apply takes the marks. The exception is a team that has claimed the
//!   lifecycle: it keeps the marks, and may delete the object.
//! - **A loop that has gone wins nothing.** The next apply by another loop removes its unclaimed
//!   values ([`leftovers`]).
//! - **A missing record loses nothing.** A value is kept while some loop that has not applied yet
//!   might declare it ([`doubt`]).
//!
//! Without the cache, no loop is known to have gone. A shared object then has no marks, so that no
//! loop deletes it, and a loop's values stay until a person annotates the object to [`release`]
//! them.
//!
//! # The two webhooks
//!
//! `/mutate` carries out step 2, and then undoes the changes that step 1 restores. `/validate`
//! refuses any change against a claim that was not undone, and a loop's attempt to delete an object
//! that another declares.

pub(super) mod applier;
pub(super) mod apply;
pub(super) mod claims;
mod doubt;
pub(super) mod held;
mod leftovers;
mod marks;
pub(super) mod owner;
mod precedence;
pub(super) mod pruning;
pub(super) mod record;
pub(super) mod reinvocation;
pub(super) mod release;
pub(super) mod standing;
pub(super) mod update;
mod upkeep;

#[cfg(test)]
mod tests;
