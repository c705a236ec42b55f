import java.lang.reflect.Field;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.util.List;
import org.apache.rocketmq.broker.BrokerController;
import org.apache.rocketmq.broker.BrokerStartup;
import org.apache.rocketmq.common.namesrv.NamesrvConfig;
import org.apache.rocketmq.namesrv.NamesrvController;
import org.apache.rocketmq.proxy.ProxyStartup;
import org.apache.rocketmq.proxy.config.ConfigurationManager;
import org.apache.rocketmq.proxy.grpc.GrpcServerBuilder;
import org.apache.rocketmq.proxy.grpc.v2.GrpcMessagingApplication;
import org.apache.rocketmq.proxy.processor.DefaultMessagingProcessor;
import org.apache.rocketmq.remoting.netty.NettyClientConfig;
import org.apache.rocketmq.remoting.netty.NettyServerConfig;
import org.apache.rocketmq.store.ha.DefaultHAService;
import org.apache.rocketmq.tools.command.MQAdminStartup;

/**
 * A name server, and a broker with its proxy in local mode, in one JVM. Arguments: the gRPC port, then topics to make.
 *
 * It stands in for ProxyStartup because three listeners have no setting for their address: gRPC and replication, which
 * are moved to loopback before they bind, and the proxy's port for 4.x clients, which is left out.
 */
public class Launcher {
  static final String HOST = "127.0.0.1";

  public static void main(String[] args) {
    try {
      start(Integer.parseInt(args[0]), List.of(args).subList(1, args.length));
    } catch (Throwable error) {
      error.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  @SuppressWarnings("unchecked")
  static void start(int port, List<String> topics) throws Exception {
    NamesrvController names = startNameServer();
    String nameServer = HOST + ":" + names.getNettyServerConfig().getListenPort();
    System.setProperty("rocketmq.namesrv.addr", nameServer);
    ConfigurationManager.initEnv();
    ConfigurationManager.intConfig();
    ConfigurationManager.getProxyConfig().setNamesrvAddr(nameServer);
    ConfigurationManager.getProxyConfig().setGrpcServerPort(port);

    BrokerController broker = BrokerStartup.buildBrokerController(new String[] {"-c", "broker.conf", "-n", nameServer});
    if (!broker.initialize()) throw new IllegalStateException("the broker did not load its store");
    field(broker.getMessageStore(), "haService").set(broker.getMessageStore(), new LoopbackReplication());
    broker.start();

    for (String topic : topics) makeTopic(topic, broker, names);

    DefaultMessagingProcessor processor = DefaultMessagingProcessor.createForLocalMode(broker);
    processor.start();
    GrpcMessagingApplication application = GrpcMessagingApplication.create(processor);
    application.start();
    GrpcServerBuilder grpc = GrpcServerBuilder.newBuilder(ProxyStartup.createServerExecutor(), port);
    Object netty = field(grpc, "serverBuilder").get(grpc);
    ((List<SocketAddress>) field(netty, "listenAddresses").get(netty)).set(0, new InetSocketAddress(HOST, port));
    grpc.addService(application).configInterceptor().build().start();
    System.out.println("ready, with the name server at " + nameServer);
  }

  /** mqadmin finds the broker through the name server, and only prints an error if it has not registered there yet. */
  static void makeTopic(String topic, BrokerController broker, NamesrvController names) throws Exception {
    for (int attempt = 0; attempt < 100; attempt++) {
      broker.registerBrokerAll(true, false, true);
      if (names.getRouteInfoManager().pickupTopicRouteData(topic) != null) return;
      if (broker.getTopicConfigManager().selectTopicConfig(topic) == null) {
        String command = "updateTopic -c DefaultCluster -r 16 -w 16 -a +message.type=NORMAL -t " + topic;
        MQAdminStartup.main0(command.split(" "), null);
      }
      Thread.sleep(200);
    }
    throw new IllegalStateException("the name server never heard of " + topic);
  }

  static class LoopbackReplication extends DefaultHAService {
    @Override
    public void start() throws Exception {
      field(acceptSocketService, "socketAddressListen").set(acceptSocketService, new InetSocketAddress(HOST, 0));
      super.start();
    }
  }

  static NamesrvController startNameServer() throws Exception {
    NettyServerConfig listener = new NettyServerConfig();
    listener.setBindAddress(HOST);
    listener.setListenPort(0);
    NamesrvController controller = new NamesrvController(new NamesrvConfig(), listener, new NettyClientConfig());
    controller.initialize();
    controller.start();
    return controller;
  }

  static Field field(Object owner, String name) throws NoSuchFieldException {
    for (Class<?> type = owner.getClass(); type != null; type = type.getSuperclass()) {
      for (Field field : type.getDeclaredFields()) {
        if (!field.getName().equals(name)) continue;
        field.setAccessible(true);
        return field;
      }
    }
    throw new NoSuchFieldException(name);
  }
}
