import org.openapitools.client.api.AdminApi;
import org.openapitools.client.model.FeedEvent;

/** Runs the program of docs/integrating.md, and then names the class of each event in the sale's feed. */
public class Feed {
  public static void main(String[] args) throws Exception {
    Shop.main(args);
    AdminApi admin = new AdminApi(Shop.client(args[0], args[4]));
    for (FeedEvent event : admin.listSaleEvents(args[1], null, null, "sale.opened,order.paid").getEvents()) {
      System.out.println(event.getActualInstance().getClass().getSimpleName());
    }
  }
}
