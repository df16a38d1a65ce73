package io.urutau.state;

import com.fasterxml.jackson.annotation.JsonInclude;
import com.fasterxml.jackson.annotation.JsonSetter;
import com.fasterxml.jackson.annotation.Nulls;
import com.fasterxml.jackson.core.JsonParseException;
import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.SerializationFeature;
import com.fasterxml.jackson.databind.introspect.Annotated;
import com.fasterxml.jackson.databind.introspect.AnnotatedMember;
import com.fasterxml.jackson.databind.introspect.AnnotatedParameter;
import com.fasterxml.jackson.databind.introspect.JacksonAnnotationIntrospector;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.fasterxml.jackson.datatype.jsr310.JavaTimeModule;
import io.urutau.event.Code;
import java.lang.reflect.RecordComponent;
import org.jspecify.annotations.Nullable;

/** The stored form of a {@link TableState} and a {@link PipelineRecord}. */
public final class StateJson {
  public static final Code UNREADABLE =
      Code.stop(
          12,
          "the state stored in {table} cannot be read: {reason}",
          "A property that holds Urutau's state was edited or removed, or a newer version wrote it.",
          "if a newer Urutau wrote it, run that version; otherwise restore the table's properties,"
              + " or drop the table to have it copied again");

  private static final String VERSION_FIELD = "version";
  private static final int VERSION = 1;
  private static final ObjectMapper JSON =
      JsonMapper.builder()
          .addModule(new JavaTimeModule())
          .annotationIntrospector(new NullRules())
          .disable(SerializationFeature.WRITE_DATES_AS_TIMESTAMPS)
          .enable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  private StateJson() {}

  public static String write(Record state) {
    ObjectNode fields = JSON.valueToTree(state);
    return JSON.createObjectNode().put(VERSION_FIELD, VERSION).setAll(fields).toString();
  }

  /** Reads what {@link #write} gave; {@code table} is where it was stored, for the message. */
  public static <T extends Record> T read(String json, Class<T> type, String table) {
    try {
      JsonNode tree = JSON.readTree(json);
      if (!(tree instanceof ObjectNode fields) || !fields.path(VERSION_FIELD).isInt()) {
        throw UNREADABLE.error(table, "it has no version");
      }
      int version = fields.remove(VERSION_FIELD).intValue();
      if (version != VERSION) {
        throw UNREADABLE.error(table, "its version is " + version + ", and ours " + VERSION);
      }
      return JSON.treeToValue(fields, type);
    } catch (JsonProcessingException e) {
      throw UNREADABLE.error(table, e.getOriginalMessage()).because(e);
    }
  }

  /** Reads a driver's own record, which has no version, as strictly. */
  public static <T extends Record> T readPart(String json, Class<T> type)
      throws JsonProcessingException {
    T part = JSON.readValue(json, type);
    if (part == null) {
      throw new JsonParseException("it is null");
    }
    return part;
  }

  /**
   * Refuses a null in a list or a map, and in any component that is not {@link Nullable}. Refuses a
   * missing component too, unless {@link JsonInclude} leaves it out. A component that is added to a
   * stored record must have both annotations, since older state lacks it.
   */
  private static final class NullRules extends JacksonAnnotationIntrospector {
    private static final long serialVersionUID = 1L;

    @Override
    public Boolean hasRequiredMarker(AnnotatedMember member) {
      return !member.hasAnnotation(JsonInclude.class);
    }

    @Override
    public JsonSetter.Value findSetterInfo(Annotated member) {
      if (member instanceof AnnotatedParameter parameter
          && parameter.getDeclaringClass().isRecord()) {
        RecordComponent component =
            parameter.getDeclaringClass().getRecordComponents()[parameter.getIndex()];
        boolean nullable = component.getAnnotatedType().isAnnotationPresent(Nullable.class);
        return JsonSetter.Value.construct(nullable ? Nulls.SET : Nulls.FAIL, Nulls.FAIL);
      }
      return super.findSetterInfo(member);
    }
  }
}
