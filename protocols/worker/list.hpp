// A list whose links live in its members, so that joining and leaving it allocate nothing.
#pragma once

namespace verbatim::protocols {

/// A base class for each list that an object can be in, told apart by `Tag`.
template <class Tag>
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;

 private:
  template <class, class>
  friend class List;
  Link* previous_;
  Link* next_ = nullptr;
};

template <class T, class Tag = T>
class List {
  using Node = Link<Tag>;

 public:
  /// The member that an iterator is at may be removed.
  class Iterator {
   public:
    explicit Iterator(Node* node) : node_(node), next_(node->next_) {}
    T& operator*() const { return static_cast<T&>(*node_); }
    Iterator& operator++() { return *this = Iterator(next_); }
    bool operator==(const Iterator& other) const { return node_ == other.node_; }

   private:
    Node* node_;
    Node* next_;
  };

  List() { ends_.previous_ = ends_.next_ = &ends_; }

  bool empty() const { return ends_.next_ == &ends_; }
  T& front() const { return static_cast<T&>(*ends_.next_); }
  Iterator begin() const { return Iterator(ends_.next_); }
  Iterator end() const { return Iterator(&ends_); }

  /// The first of the members at the end for which `predicate` holds, or `end()`.
  Iterator trailing(auto predicate) const {
    Node* first = &ends_;
    while (first->previous_ != &ends_ && predicate(static_cast<T&>(*first->previous_))) first = first->previous_;
    return Iterator(first);
  }

  void push_back(T& member) {
    Node& node = member;
    node.previous_ = ends_.previous_;
    node.next_ = &ends_;
    ends_.previous_->next_ = &node;
    ends_.previous_ = &node;
  }

  /// Takes all the members of `other`. This list is empty.
  void take_all(List& other) {
    if (other.empty()) return;
    ends_.next_ = other.ends_.next_;
    ends_.previous_ = other.ends_.previous_;
    ends_.next_->previous_ = ends_.previous_->next_ = &ends_;
    other.ends_.previous_ = other.ends_.next_ = &other.ends_;
  }

  /// Whether the object is in any list of this kind.
  static bool is_member(const T& member) { return static_cast<const Node&>(member).next_ != nullptr; }

  static void remove(T& member) {
    Node& node = member;
    node.previous_->next_ = node.next_;
    node.next_->previous_ = node.previous_;
    node.next_ = nullptr;
  }

 private:
  mutable Node ends_;
};

}  // namespace verbatim::protocols
