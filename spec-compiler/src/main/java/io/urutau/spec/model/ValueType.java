package io.urutau.spec.model;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.spec.yaml.Node;
import java.util.Optional;

/** What a key's value must look like, and what it becomes. */
public interface ValueType<T> {
  /** Completes "must be ...". */
  String description();

  /** The JSON Schema of a value, as a new tree. */
  ObjectNode schema();

  /** Whether a key with this value counts as left out. */
  default boolean isBlank(Node node) {
    return node instanceof Node.Empty
        || (node instanceof Node.Scalar text && text.text().isEmpty());
  }

  /**
   * The value, or nothing once a problem has been reported to {@code place}.
   *
   * @param node with its variables already filled in
   */
  Optional<T> read(Node node, Place place);
}
