//! Control planes that tests take turns on, since starting one costs far more than emptying one.

use std::ops::Deref;
use std::sync::{Condvar, Mutex};

use super::control_plane::ControlPlane;

/// The certificates' three tests mostly wait, so they should not also wait for each other.
const MAX_BORROWED: usize = 3;

struct Pool {
    idle: Vec<ControlPlane>,
    borrowed: usize,
}

static POOL: Mutex<Pool> = Mutex::new(Pool {
    idle: Vec::new(),
    borrowed: 0,
});
static RETURNED: Condvar = Condvar::new();

/// The sole use of a control plane that holds no test's objects.
pub struct Lease {
    plane: Option<ControlPlane>,
    is_borrowed: bool,
}

impl Lease {
    /// Waits for a control plane of the pool, which gets it back when this is dropped.
    pub fn borrow() -> Self {
        let mut pool = RETURNED
            .wait_while(POOL.lock().unwrap(), |pool| pool.borrowed == MAX_BORROWED)
            .unwrap();
        pool.borrowed += 1;
        let idle = pool.idle.pop();
        drop(pool);
        // The lease exists first, so that a start that panics gives its turn back.
        let mut lease = Self {
            plane: None,
            is_borrowed: true,
        };
        lease.plane = Some(
            idle.inspect(ControlPlane::reset)
                .unwrap_or_else(ControlPlane::start),
        );
        lease
    }

    /// Starts a control plane outside the pool.
    pub fn permanent() -> Self {
        Self {
            plane: Some(ControlPlane::start()),
            is_borrowed: false,
        }
    }
}

impl Deref for Lease {
    type Target = ControlPlane;

    fn deref(&self) -> &ControlPlane {
        self.plane.as_ref().unwrap()
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if self.is_borrowed {
            let mut pool = POOL.lock().unwrap();
            pool.idle.extend(self.plane.take());
            pool.borrowed -= 1;
            RETURNED.notify_one();
        }
    }
}
