package io.urutau.flink;

import io.urutau.engine.protocol.Message;
import org.apache.flink.api.common.serialization.SerializerConfig;
import org.apache.flink.api.common.typeinfo.TypeInformation;
import org.apache.flink.api.common.typeutils.TypeSerializer;
import org.jspecify.annotations.Nullable;

/** Tells Flink to send messages with {@link MessageSerializer}. */
final class MessageType extends TypeInformation<Message> {
  static final MessageType INSTANCE = new MessageType();

  private static final long serialVersionUID = 1L;

  @Override
  public TypeSerializer<Message> createSerializer(SerializerConfig config) {
    return new MessageSerializer();
  }

  @Override
  public Class<Message> getTypeClass() {
    return Message.class;
  }

  @Override
  public boolean isBasicType() {
    return false;
  }

  @Override
  public boolean isTupleType() {
    return false;
  }

  @Override
  public boolean isKeyType() {
    return false;
  }

  @Override
  public int getArity() {
    return 1;
  }

  @Override
  public int getTotalFields() {
    return 1;
  }

  @Override
  public boolean canEqual(Object other) {
    return other instanceof MessageType;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof MessageType;
  }

  @Override
  public int hashCode() {
    return MessageType.class.getName().hashCode();
  }

  @Override
  public String toString() {
    return "Message";
  }
}
