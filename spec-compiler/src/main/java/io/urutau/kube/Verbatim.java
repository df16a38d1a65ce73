package io.urutau.kube;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.spec.model.Place;
import io.urutau.spec.model.ValueType;
import io.urutau.spec.yaml.Node;
import java.util.Optional;

/**
 * The type of a value that is handed on as it is.
 *
 * @param type {@code object} or {@code array}
 */
record Verbatim(String type) implements ValueType<Node> {
  static final Verbatim MAPPING = new Verbatim("object");
  static final Verbatim LIST = new Verbatim("array");

  @Override
  public String description() {
    return equals(LIST) ? "a list" : "a mapping";
  }

  @Override
  public ObjectNode schema() {
    return Trees.object("type", type);
  }

  @Override
  public Optional<Node> read(Node node, Place place) {
    return (equals(LIST) ? node instanceof Node.Sequence : node instanceof Node.Mapping)
        ? Optional.of(node)
        : place.refuse("must be " + description());
  }
}
