package io.urutau.spec.model;

import com.fasterxml.jackson.databind.node.ObjectNode;
import io.urutau.spec.yaml.Node;
import java.util.Optional;

/** A choice of words, one of which is {@code null} and needs no quotes. */
public record NullableChoice(ScalarType<String> words) implements ValueType<String> {
  @Override
  public String description() {
    return words.description();
  }

  @Override
  public ObjectNode schema() {
    return Schemas.anyOf(words.schema(), Schemas.type("null"));
  }

  @Override
  public boolean isBlank(Node node) {
    return words.isBlank(node) && !(node instanceof Node.Empty empty && empty.spelled());
  }

  @Override
  public Optional<String> read(Node node, Place place) {
    return node instanceof Node.Empty ? Optional.of("null") : words.read(node, place);
  }
}
