//! Records which code paths a test has run, for results that must not depend on the path.

#[cfg(test)]
std::thread_local! {
    pub(crate) static COVERED: core::cell::RefCell<std::collections::BTreeSet<&'static str>> =
        const { core::cell::RefCell::new(std::collections::BTreeSet::new()) };
}

/// Records that the code path named `path` ran. It does nothing outside of tests.
#[inline(always)]
pub(crate) fn mark_covered(path: &'static str) {
    #[cfg(test)]
    COVERED.with_borrow_mut(|covered| covered.insert(path));
    let _ = path;
}
