//! Keeps a connection on the thread that it is running on.
//!
//! hyper wakes its own task as it hands a body to the handler. tokio takes that for a yield, and
//! rouses a second thread to steal the task. With one review at a time, that thread finds nothing
//! to do, and rousing it costs a good part of a review.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::task::{Context, Poll, Wake, Waker};

use futures_util::task::AtomicWaker;

/// A future that still wakes itself after this many polls has more to do, and yields to others.
const MAX_POLLS: usize = 3;

/// Runs a future, and polls it again at once if it is woken during a poll.
pub async fn absorb<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    let relay: Arc<Relay> = Arc::default();
    let waker: Waker = Waker::from(relay.clone());
    poll_fn(|task: &mut Context<'_>| {
        for _ in 0..MAX_POLLS {
            // While the relay has no task, a wake only leaves its mark.
            relay.task.take();
            relay.is_woken.swap(false, Ordering::SeqCst);
            let poll: Poll<F::Output> = future.as_mut().poll(&mut Context::from_waker(&waker));
            if poll.is_ready() {
                return poll;
            }
            relay.task.register(task.waker());
            if !relay.is_woken.load(Ordering::SeqCst) {
                return Poll::Pending;
            }
        }
        task.waker().wake_by_ref();
        Poll::Pending
    })
    .await
}

/// Passes wakes on to the task between its polls.
#[derive(Default)]
struct Relay {
    task: AtomicWaker,
    is_woken: AtomicBool,
}

impl Wake for Relay {
    fn wake(self: Arc<Self>) {
        self.wake_by_ref();
    }

    fn wake_by_ref(self: &Arc<Self>) {
        self.is_woken.store(true, Ordering::SeqCst);
        self.task.wake();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Mutex;
    use std::sync::atomic::AtomicUsize;

    use super::*;

    #[derive(Default)]
    struct Task(AtomicUsize);

    impl Wake for Task {
        fn wake(self: Arc<Self>) {
            self.0.fetch_add(1, Ordering::SeqCst);
        }
    }

    impl Task {
        fn wakes(&self) -> usize {
            self.0.load(Ordering::SeqCst)
        }
    }

    /// Polls a future that wakes itself `times` times and then waits. Returns the number of its
    /// polls, the task, and what the future would be woken by.
    fn poll_once(times: usize) -> (usize, Arc<Task>, Waker) {
        let (wakers, task) = (Mutex::new(Vec::new()), Arc::new(Task::default()));
        let future = pin!(absorb(poll_fn(|context| {
            let mut wakers = wakers.lock().unwrap();
            if wakers.len() < times {
                context.waker().wake_by_ref();
            }
            wakers.push(context.waker().clone());
            Poll::<()>::Pending
        })));
        let poll = future.poll(&mut Context::from_waker(&task.clone().into()));
        assert!(poll.is_pending());
        let wakers = wakers.lock().unwrap();
        (wakers.len(), task, wakers[0].clone())
    }

    #[test]
    fn a_wake_during_a_poll_is_absorbed_and_a_later_one_reaches_the_task() {
        let (polls, task, waker) = poll_once(1);
        assert_eq!((polls, task.wakes()), (2, 0));
        waker.wake();
        assert_eq!(task.wakes(), 1);
    }

    #[test]
    fn a_future_that_always_wakes_itself_yields() {
        let (polls, task, _) = poll_once(usize::MAX);
        assert_eq!((polls, task.wakes()), (MAX_POLLS, 1));
    }
}
