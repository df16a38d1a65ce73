package io.urutau.spec.model;

import io.urutau.spec.yaml.Node;
import java.util.Optional;

/** What a key's value must look like, and what it becomes. */
public interface ValueType<T> {
  /** Completes "must be ...". */
  String description();

  /**
   * The value, or nothing once a problem has been reported to {@code place}.
   *
   * @param node with its variables already filled in
   */
  Optional<T> read(Node node, Place place);
}
