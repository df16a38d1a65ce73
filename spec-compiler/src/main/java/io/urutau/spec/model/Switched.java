package io.urutau.spec.model;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.spec.yaml.Node;
import java.util.Optional;

/** The type of a value that is written in another way where a condition is known to hold. */
public record Switched<T>(Key.Condition condition, ValueType<T> then, ValueType<T> otherwise)
    implements ValueType<T> {
  @Override
  public String description() {
    return otherwise.description();
  }

  @Override
  public ObjectNode schema() {
    return otherwise.schema();
  }

  @Override
  public Optional<T> read(Node node, Place place) {
    boolean holds =
        place
            .reading()
            .selected(condition.selector())
            .filter(condition.values()::contains)
            .isPresent();
    return (holds ? then : otherwise).read(node, place);
  }
}
