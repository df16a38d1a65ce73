package io.urutau.flink;

import io.urutau.engine.protocol.DataMessage;
import io.urutau.engine.protocol.TableGeneration;
import io.urutau.row.RowBatch;
import io.urutau.row.RowLimit;
import java.io.IOException;
import org.apache.flink.api.common.typeutils.SimpleTypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.TypeSerializerSnapshot;
import org.apache.flink.api.common.typeutils.base.TypeSerializerSingleton;
import org.apache.flink.api.java.typeutils.runtime.DataInputViewStream;
import org.apache.flink.api.java.typeutils.runtime.DataOutputViewStream;
import org.apache.flink.core.memory.DataInputView;
import org.apache.flink.core.memory.DataOutputView;
import org.apache.flink.util.InstantiationUtil;

/**
 * Serializes the messages between operators. A batch of changes is already packed, so its bytes are
 * copied as they are. The other messages are rare, and use Java serialization. Nothing is stored in
 * this format, so it has no version.
 */
public final class DataMessageSerializer extends TypeSerializerSingleton<DataMessage> {
  private static final long serialVersionUID = 1L;
  private static final byte CHANGES = 0;
  private static final byte OTHER = 1;

  @Override
  public void serialize(DataMessage message, DataOutputView out) throws IOException {
    if (message instanceof DataMessage.ChangeBatch changes) {
      out.writeByte(CHANGES);
      out.writeLong(changes.epoch());
      out.writeInt(changes.table().id());
      out.writeInt(changes.table().generation());
      out.writeInt(changes.writer());
      out.writeInt(changes.rows().rows());
      writeBytes(changes.rows().array(), changes.rows().length(), out);
    } else {
      out.writeByte(OTHER);
      // Write it as a stream, since a segment's keys and partial rows can be large.
      InstantiationUtil.serializeObject(new DataOutputViewStream(out), message);
    }
  }

  @Override
  public DataMessage deserialize(DataInputView in) throws IOException {
    if (in.readByte() == OTHER) {
      try {
        return InstantiationUtil.deserializeObject(
            new DataInputViewStream(in), DataMessage.class.getClassLoader());
      } catch (ClassNotFoundException e) {
        throw new IOException(e);
      }
    }
    long epoch = in.readLong();
    TableGeneration table = new TableGeneration(in.readInt(), in.readInt());
    int writer = in.readInt();
    int rows = in.readInt();
    return new DataMessage.ChangeBatch(epoch, table, writer, new RowBatch(readBytes(in), rows));
  }

  @Override
  public DataMessage deserialize(DataMessage reuse, DataInputView in) throws IOException {
    return deserialize(in);
  }

  @Override
  public void copy(DataInputView in, DataOutputView out) throws IOException {
    serialize(deserialize(in), out);
  }

  @Override
  public DataMessage copy(DataMessage message) {
    return message;
  }

  @Override
  public DataMessage copy(DataMessage message, DataMessage reuse) {
    return message;
  }

  @Override
  public boolean isImmutableType() {
    return true;
  }

  @Override
  public DataMessage createInstance() {
    return new DataMessage.ChangeBatch(0, new TableGeneration(0, 0), 0, new RowBatch());
  }

  @Override
  public int getLength() {
    return -1;
  }

  @Override
  public TypeSerializerSnapshot<DataMessage> snapshotConfiguration() {
    return new SerializerSnapshot();
  }

  private static void writeBytes(byte[] bytes, int length, DataOutputView out) throws IOException {
    out.writeInt(length);
    try {
      out.write(bytes, 0, length);
    } catch (IOException | OutOfMemoryError e) {
      RowLimit.noteOutOfMemory(e);
      throw e;
    }
  }

  private static byte[] readBytes(DataInputView in) throws IOException {
    try {
      byte[] bytes = new byte[in.readInt()];
      in.readFully(bytes);
      return bytes;
    } catch (OutOfMemoryError e) {
      RowLimit.noteOutOfMemory(e);
      throw e;
    }
  }

  /** Required by Flink, though no message is ever kept in its state. */
  public static final class SerializerSnapshot extends SimpleTypeSerializerSnapshot<DataMessage> {
    public SerializerSnapshot() {
      super(DataMessageSerializer::new);
    }
  }
}
