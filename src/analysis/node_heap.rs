//! A binary min-heap of nodes, keyed by height, in borrowed storage.

use super::height_map::HeightMap;
use crate::base::Float;

pub(super) struct NodeHeap<'a, V> {
    heights: HeightMap<'a, V>,
    nodes: &'a mut [u32],
    len: usize,
}

impl<'a, V: Float> NodeHeap<'a, V> {
    /// An empty heap whose capacity is `storage.len()`.
    pub(super) fn new(heights: HeightMap<'a, V>, storage: &'a mut [u32]) -> Self {
        Self { heights, nodes: storage, len: 0 }
    }

    pub(super) fn push(&mut self, node: u32) {
        let mut index = self.len;
        self.nodes[index] = node;
        self.len += 1;
        while index > 0 {
            let parent = (index - 1) / 2;
            if !self.is_less(index, parent) {
                break;
            }
            self.nodes.swap(index, parent);
            index = parent;
        }
    }

    /// Removes the node of minimum height.
    pub(super) fn pop(&mut self) -> Option<usize> {
        self.len = self.len.checked_sub(1)?;
        self.nodes.swap(0, self.len);
        let mut index = 0;
        while 2 * index + 1 < self.len {
            let left = 2 * index + 1;
            let right = left + 1;
            // The comparison is unpredictable, so the smaller child is selected without a branch.
            let child = left + usize::from(right < self.len && self.is_less(right, left));
            if !self.is_less(child, index) {
                break;
            }
            self.nodes.swap(index, child);
            index = child;
        }
        Some(self.nodes[self.len] as usize)
    }

    /// Compares the nodes at heap indices `a` and `b`.
    fn is_less(&self, a: usize, b: usize) -> bool {
        self.heights.compare(self.nodes[a], self.nodes[b]).is_lt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pops_by_height_and_then_by_index() {
        let heights = HeightMap::new(&[3.0, 0.0, 5.0, -0.0, 3.0, -1.0, 4.0]).unwrap();
        let mut storage = [0; 7];
        let mut heap = NodeHeap::<f64>::new(heights, &mut storage);
        for node in [4, 2, 3, 6, 0, 1, 5] {
            heap.push(node);
        }
        assert!(core::iter::from_fn(|| heap.pop()).eq([5, 1, 3, 0, 4, 6, 2]));
    }
}
