//! Decides whose value each field of a shared object has, and who may delete the object.
//!
//! A *loop* is a Flux Kustomization, a HelmRelease or an Argo CD Application. It belongs to the team whose account it
//! writes as. A *claim* gives a part of an object to one team. *Precedence* is the order of the teams in the Mesh.
//!
//! # The order
//!
//! For each field, the first of these that applies decides.
//!
//! 1. **An enforced claim.** The field belongs to the highest team that claims it ([`owner`]), however high the writer
//!    ranks. Another team's change is put back or refused, as the claim says ([`claims`]). That holds against people
//!    too, and whether or not the owner declares the field, so a field that the owner leaves out stays absent. A claim
//!    with `when: held` binds only where its owner has set a value ([`held`]). A claim in mode `warn` or `audit` only
//!    reports, and the next step decides.
//! 2. **Precedence among loops**, if the Mesh has `unclaimed: precedence`. The field has the value of the highest team
//!    whose loop declares it ([`precedence`]). Between tenants the first to come wins, and within one team the newest
//!    loop, also on a field that the team has claimed. To leave a field out never removes another loop's value.
//! 3. **The last write.** A hand edit of an unclaimed field stands until a loop that declares the field applies again.
//!
//! A loop whose value is put back gets a warning, and the rest of its write is stored.
//!
//! # An example
//!
//! The Mesh has `precedence: [security, data]`, and the tenant shop ranks below both. Data claims `pods` of a quota,
//! with `onConflict: restore`, and has set it to 40. The loops of security and shop apply the quota too:
//!
//! | Field     | Security declares | Shop declares | Stored | Why                                              |
//! |-----------|-------------------|---------------|--------|--------------------------------------------------|
//! | `pods`    | 10                | 99            | 40     | The claim decides, and both loops are warned.    |
//! | `secrets` | 5                 | 9             | 5      | Security ranks higher, and shop is warned.       |
//! | `jobs`    |                   | 3             | 3      | Security's applies leave it out, and it is kept. |
//!
//! The order of the applies makes no difference. If security then drops `secrets` or its loop is deleted, shop's next
//! apply stores 9. If data's loop is deleted, `pods` stays 40, since the claim is in the policy and not in a loop.
//!
//! # What is remembered
//!
//! All loops of one tool share a field manager, so the object carries a [`record`] of what each loop declares. A loop's
//! apply ([`applier`]) brings it up to date ([`apply`]), and any other write leaves it be ([`upkeep`]). The cluster
//! cache says which of those loops still declare the object ([`standing`]). Three things follow:
//!
//! - **No deletion.** A loop prunes what carries its tracking marks. The newest loop gets them ([`marks`]), and its
//!   deletion is refused while another loop declares the object ([`pruning`]). That loop then takes the marks. A team
//!   that has claimed the lifecycle keeps the marks, and may delete the object whatever other teams declare.
//! - **No pin.** A loop that has gone or has dropped the object wins nothing, and its values go ([`leftovers`]).
//! - **No loss.** Where the record is missing, a value that another loop may declare is kept ([`doubt`]).
//!
//! Without the cache no loop is known to have gone. A shared object then carries no marks, so that nobody prunes it,
//! and a loop's values stay until someone asks for their [`release`].
//!
//! # The calls
//!
//! `/mutate` writes the claims' defaults, settles by precedence all that no claim covers, and then puts claimed values
//! back. `/validate` refuses a change to a claimed value that is still there, and a loop's deletion of a shared object.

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
mod release;
pub(super) mod standing;
pub(super) mod update;
mod upkeep;

#[cfg(test)]
mod tests;
