//! The memory of all reviews together, and its parts. Each part is taken before it is used, so the
//! sum holds under any load.

use crate::engine::memory::MAX_PER_REVIEW;

const MIB: usize = 1 << 20;

/// All that reviews hold. The cache and the policy come on top of it.
pub const TOTAL: usize = 256 * MIB;

const _: () = assert!(CONNECTIONS + HELD + QUICK + IN_TURN + UNPROVEN + ALLOCATOR <= TOTAL);

/// The buffers of TLS and HTTP.
const CONNECTIONS: usize =
    MAX_CONNECTIONS * PER_CONNECTION + MAX_HTTP2_CONNECTIONS * PER_HTTP2_CONNECTION;
/// Bodies, and answers that wait for a read of the cluster or for their client.
pub const HELD: usize = 48 * MIB;
/// The reviews that are answered where they arrive.
pub const QUICK: usize = 10 * MIB;
/// The reviews that run in their team's turn.
pub const IN_TURN: usize = HEAVY + MAX_LIGHT;
/// The effects of reviews that wait for their caller to be proven.
pub const UNPROVEN: usize = 2 * MIB;
/// What the allocator has yet to give back. See [`release_large_blocks_at_once`].
const ALLOCATOR: usize = 8 * MIB;

/// Below the usual limit of 1,024 open files, so that probes and reloads still get one.
pub const MAX_CONNECTIONS: usize = 900;
/// The size of a TLS record, and the most that HTTP/1.1 reads ahead or TLS holds to send.
pub const BUFFER: usize = 16 << 10;
/// Those two buffers, and a record as it came and as it was decrypted.
const PER_CONNECTION: usize = 4 * BUFFER;

/// Further connections speak HTTP/1.1, as the API server does to any but a loopback address.
pub const MAX_HTTP2_CONNECTIONS: usize = 4;
pub const MAX_HTTP2_STREAMS: usize = 64;
pub const MAX_HTTP2_HEADER_BYTES: usize = 8 << 10;
/// What a client may send before any of it has been read.
pub const HTTP2_WINDOW: usize = 256 << 10;
const PER_HTTP2_CONNECTION: usize =
    HTTP2_WINDOW + MAX_HTTP2_STREAMS * MAX_HTTP2_HEADER_BYTES + 2 * BUFFER;

/// The part of [`HELD`] that large bodies may take.
pub const HELD_FOR_LARGE: usize = 33 * MIB;
/// The part of [`HELD`] that one team's waiting reviews may take, or all unproven callers.
pub const HELD_FOR_TEAM: usize = 12 * MIB;

// With all the large bodies there can be and one team's flood, there is room for other teams.
const _: () = assert!(HELD_FOR_LARGE + HELD_FOR_TEAM < HELD);

/// The most that one quick review may take. It fits an ordinary one of 32 KiB, and leaves room for
/// smaller ones beside it.
pub const MAX_QUICK: usize = 8 * MIB;
/// A review that may take more than this is heavy.
pub const MAX_LIGHT: usize = 16 * MIB;
/// The part of [`IN_TURN`] that heavy reviews may take, so that no light one waits for them.
pub const HEAVY: usize = MAX_PER_REVIEW;
/// A review in its turn counts as this much at least, which bounds the number of threads.
pub const MIN_IN_TURN: usize = 4 * MIB;

// A review that needed more than its whole part would wait for ever.
const _: () = assert!(MAX_QUICK < QUICK && MAX_PER_REVIEW <= HEAVY && HEAVY < IN_TURN);

/// Has the allocator give a large block back to the system as it is freed. It would otherwise keep
/// each for a second, while the next review takes others.
pub fn release_large_blocks_at_once() {
    const FROM_KIB: std::ffi::c_long = 1024;
    mimalloc::option_set(
        mimalloc::sys::mi_option_arena_purge_immediate_size,
        FROM_KIB,
    );
}

/// Gives back what this thread's review has freed in small blocks.
pub fn release_freed() {
    mimalloc::collect(true);
}
