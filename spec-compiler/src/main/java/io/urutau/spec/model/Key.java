package io.urutau.spec.model;

import com.fasterxml.jackson.databind.node.ObjectNode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The one declaration of a key of the spec.
 *
 * @param description what the value is, as a phrase in lower case
 * @param defaultValue as a user would write it
 * @param variable the environment variable that fills the key when it is empty
 * @param condition when the key has an effect; always, if null
 */
public record Key<T>(
    String name,
    ValueType<T> type,
    String description,
    boolean isRequired,
    @Nullable String defaultValue,
    @Nullable String variable,
    @Nullable Condition condition) {

  /** Holds when {@code selector}, a key that is declared earlier, has one of the values. */
  public record Condition(Key<String> selector, List<String> values) {}

  public static <T> Key<T> of(String name, ValueType<T> type, String description) {
    return new Key<>(name, type, description, false, null, null, null);
  }

  /** A key of the format that this version refuses, whatever its value. */
  public static Key<Void> unsupported(String name, String reason) {
    return of(name, new Unsupported(reason), "not supported by this version");
  }

  /** The key must be given wherever it has an effect. */
  public Key<T> required() {
    return new Key<>(name, type, description, true, defaultValue, variable, condition);
  }

  public Key<T> byDefault(String value) {
    return new Key<>(name, type, description, isRequired, value, variable, condition);
  }

  public Key<T> orVariable(String variableName) {
    return new Key<>(name, type, description, isRequired, defaultValue, variableName, condition);
  }

  public Key<T> onlyWhen(Key<String> selector, String... values) {
    Condition when = new Condition(selector, List.of(values));
    return new Key<>(name, type, description, isRequired, defaultValue, variable, when);
  }

  ObjectNode schema() {
    StringBuilder help = new StringBuilder(description);
    if (condition != null) {
      help.append("; only when ")
          .append(condition.selector().name())
          .append(" is ")
          .append(Words.either(condition.values()));
    }
    if (variable != null) {
      help.append("; or set ").append(variable);
    }
    if (defaultValue != null) {
      help.append(" (default: ").append(defaultValue).append(')');
    }
    ObjectNode schema = Schemas.empty().put("description", help.toString());
    ObjectNode value = type.schema();
    // Draft 7 ignores whatever stands beside a reference.
    return schema.setAll(value.has("$ref") ? Schemas.anyOf(value) : value);
  }
}
